// The settings in zoo.cfg that turn TLS on, and have a server reload its certificates.
import { type Purpose, TLS_KEY } from '../../api/tls.ts';

type Settings = Readonly<Record<string, string>>;

/** ZooKeeper would not notice how the kubelet renews a volume, so the start script keeps links here, and touches them. */
const LINKS = '/tmp/tls';

function stores(prefix: string, purpose: Purpose): Settings {
  return {
    serverCnxnFactory: 'org.apache.zookeeper.server.NettyServerCnxnFactory',
    // In this mode, which 3.9 is in by default, servers do not check each other's host names.
    'fips-mode': 'false',
    [`${prefix}.hostnameVerification`]: 'true',
    [`${prefix}.keyStore.location`]: `${LINKS}/${purpose}/${TLS_KEY.pem}`,
    [`${prefix}.keyStore.type`]: 'PEM',
    [`${prefix}.trustStore.location`]: `${LINKS}/${purpose}/${TLS_KEY.ca}`,
    [`${prefix}.trustStore.type`]: 'PEM',
  };
}

export function quorumTls(purpose: Purpose): Settings {
  return {
    ...stores('ssl.quorum', purpose),
    sslQuorum: 'true',
    sslQuorumReloadCertFiles: 'true',
    'ssl.quorum.clientAuth': 'need',
    // The server that dials checks the name that it dialled. The other end could only ask DNS for the caller's name,
    // which any Service over the pod can change.
    'ssl.quorum.clientHostnameVerification': 'false',
  };
}

export function clientTls(clientAuth: 'none' | 'want' | 'need'): Settings {
  return {
    ...stores('ssl', 'server'),
    'authProvider.x509': 'org.apache.zookeeper.server.auth.X509AuthenticationProvider',
    'client.certReload': 'true',
    'ssl.clientAuth': clientAuth,
  };
}
