// Sends an action's HTTP request to a pod.
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { finished } from 'node:stream/promises';
import { connect } from 'node:tls';
import { renderTemplate } from '../../config/templates/render.ts';
import { Excerpt, type Variables } from '../../kube/shell.ts';
import type { Group } from '../engine.ts';
import { ActionFailed, lastWordsOf } from './call.ts';
import type { Job } from './job.ts';
import { layoutOf } from './pod.ts';

/** The `vars` that name the component's own accounts. A command finds these in its container. */
function credentialsOf({ definition, accounts }: Group): Variables {
  return Object.fromEntries(
    (definition?.vars ?? []).flatMap(({ name, valueFrom }) => {
      const reference = valueFrom?.credentialVarRef;
      const account = reference && !reference.compDef ? accounts[reference.name ?? ''] : undefined;
      return account ? [[name, reference?.password ? account.password : account.username]] : [];
    }),
  );
}

/** Resolves with the body of a 2xx answer. */
export async function sendRequest({ access, group, call, target, seconds, signal: outer }: Job): Promise<string> {
  const { port: named = '', scheme, method = 'GET', path = '/', headers = [], body = '' } = call.action.http ?? {};
  const subject = `${call.name} in ${target.name}`;
  const port = Number(layoutOf(target.pod).places[call.name] ?? named);
  if (!port) throw new Error(`${subject} needs a port named "${named}", which the pod lacks`);
  const data = { ...group.variables, ...credentialsOf(group), ...call.variables };
  const render = (field: string, source: string) => renderTemplate(`${call.name}.http.${field}`, source, data);
  const content = render('body', body);

  const timeout = seconds > 0 ? AbortSignal.timeout(seconds * 1000) : undefined;
  const signal = timeout ? AbortSignal.any([outer, timeout]) : outer;
  const socket = await access.dial(target.pod, port, signal);
  try {
    const sent = request({
      host: target.host,
      port,
      method,
      path,
      signal,
      // As with the kubelet's probes, the pod is known by its address, and its certificate may be anyone's.
      createConnection: () => (scheme === 'HTTPS' ? connect({ socket, rejectUnauthorized: false }) : socket),
    });
    for (const { name, value } of headers) sent.appendHeader(name, render('headers', value));
    if (content) sent.setHeader('content-length', Buffer.byteLength(content));
    const [reply] = (await once(sent.end(content), 'response')) as [IncomingMessage];
    const answer = new Excerpt();
    await finished(reply.on('data', (chunk: Buffer) => answer.write(chunk)));
    const { statusCode = 0 } = reply;
    if (statusCode >= 200 && statusCode < 300) return answer.text;
    throw new ActionFailed(`${subject} got status ${statusCode}: ${lastWordsOf(answer.text, group)}`);
  } catch (error) {
    throw timeout?.aborted ? new ActionFailed(`${subject} got no answer within ${seconds} s`) : error;
  } finally {
    socket.destroy();
  }
}
