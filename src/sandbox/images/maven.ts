// A layer of jars from Maven Central, with all that they need at run time.
import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { withLock } from '../lock.ts';
import { findProgram, run } from '../programs.ts';
import { toolPath } from '../tools.ts';
import type { Layer } from './image.ts';

interface Jars {
  readonly directory: string;
  /** The `group:artifact:version` of the POM that gives a version to each artifact without one. */
  readonly versionsFrom: string;
  /** Each is `group:artifact` or `group:artifact:version`. */
  readonly artifacts: readonly string[];
}

function dependency(coordinates: string, more = ''): string {
  const [group, artifact, version] = coordinates.split(':');
  const versioned = version ? `<version>${version}</version>` : '';
  return `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId>${versioned}${more}</dependency>`;
}

function projectFile({ versionsFrom, artifacts }: Jars): string {
  return `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>keelson</groupId><artifactId>layer</artifactId><version>1</version>
  <dependencyManagement>
    <dependencies>${dependency(versionsFrom, '<type>pom</type><scope>import</scope>')}</dependencies>
  </dependencyManagement>
  <dependencies>${artifacts.map((artifact) => dependency(artifact)).join('')}</dependencies>
</project>`;
}

export function mavenLayer(name: string, jars: Jars): Layer {
  return {
    name,
    inputs: jars,
    async fill(root) {
      const maven = findProgram('mvn') ?? (await toolPath('mvn'));
      const project = join(dirname(root), 'pom.xml');
      await writeFile(project, projectFile(jars));
      const goal = [
        'dependency:copy-dependencies',
        '-DincludeScope=runtime',
        `-DoutputDirectory=${root}${jars.directory}`,
      ];
      // conda-forge's Maven finds its Java beside itself.
      const env = { ...process.env, PATH: `${dirname(maven)}:${process.env.PATH}` };
      // Maven does not guard its local repository against a second Maven.
      await withLock('maven', () => run([maven, '--batch-mode', '--quiet', '--file', project, ...goal], { env }));
    },
  };
}
