import { expect, test } from 'vitest';
import { namesOf } from './names.ts';

const pod = { status: { hostIP: '192.0.2.1', podIP: '10.0.0.1' } };
const member = (name, fields = {}) => ({ name, host: `${name}.db-headless.demo.svc.local`, ...fields });
const balancer = (name, ip) => ({
  metadata: { name: `${name}-lb`, namespace: 'demo' },
  spec: { type: 'LoadBalancer', selector: { 'apps.kubeblocks.io/pod-name': name } },
  status: { loadBalancer: { ingress: [{ ip }] } },
});
const reach = {
  namespace: 'demo',
  members: [member('db-0', { pod }), member('db-1')],
  services: [],
  clusterDomain: 'local',
};

test("a new member's load balancer is named, but is no reason to restart the others", () => {
  const { names, vital } = namesOf({
    ...reach,
    services: [balancer('db-0', '192.0.2.7'), balancer('db-1', '192.0.2.8')],
  });
  expect(names).toEqual(expect.arrayContaining(['*.db-headless.demo.svc.local', 'db-1-lb', '192.0.2.7', '192.0.2.8']));
  expect(vital).toContain('192.0.2.7');
  expect(vital.join()).not.toMatch(/db-1|192.0.2.8/);
});

test("nodes' and pods' addresses are named only where clients use them", () => {
  expect(namesOf(reach).names.join()).not.toMatch(/192.0.2.1|10.0.0.1/);
  const services = [{ metadata: { name: 'db' }, spec: { type: 'NodePort' } }];
  const { names, vital } = namesOf({ ...reach, services, podAddresses: true });
  expect(names).toEqual(expect.arrayContaining(['192.0.2.1', '10.0.0.1']));
  expect(vital).not.toContain('192.0.2.1');
});

test('a CA that several namespaces share signs no name that another namespace could mean', () => {
  const services = [{ metadata: { name: 'example', namespace: 'com' } }];
  const { names } = namesOf({ ...reach, services, qualifiedOnly: true });
  expect(names.filter((name) => !/\.svc(\.local)?$/.test(name))).toEqual(['localhost', '127.0.0.1', '::1']);
});

test("a subdomain with a dot in it names no other namespace's pods", () => {
  const members = [member('db-0', { host: 'db-0.db-headless.other.demo.svc.local' })];
  expect(namesOf({ ...reach, members }).names.join()).not.toContain('other');
});
