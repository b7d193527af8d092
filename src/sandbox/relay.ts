// Carries connections from the host's loopback to the API server. TLS passes through untouched, and so does every protocol in it.
import { connect, type Server } from 'node:net';

/** `listener` belongs to the host's network, and this process to the sandbox's. */
export function relay(listener: Server, port: number): void {
  listener.on('connection', (client) => {
    const server = connect({ host: '127.0.0.1', port, noDelay: true });
    client.setNoDelay().pipe(server).pipe(client);
    client.on('error', () => server.destroy());
    server.on('error', () => client.destroy());
  });
}
