// A repository in a bucket of an S3-compatible store.
import * as s3 from '@aws-sdk/client-s3';
import { messageOf } from '../api/problems.ts';
import type { BucketSettings, Shelf } from './shelf.ts';

const MIB = 2 ** 20;
const UPLOADS_AT_ONCE = 2;
const DELETIONS_AT_ONCE = 16;

/** A file has at most 10,000 parts. Growing them lets it reach 430 GiB, while one below 8 GiB needs little memory. */
const partBytes = (index: number): number => 8 * MIB * (1 + Math.floor(index / 1000));

function clientFor({ endpoint, region, forcePathStyle, insecure, ca, accessKeyId, secretAccessKey }: BucketSettings) {
  return new s3.S3Client({
    endpoint,
    region,
    forcePathStyle,
    // With these two given, the library looks for neither, and so never asks a cloud's metadata service.
    credentials: { accessKeyId, secretAccessKey },
    defaultsMode: 'standard',
    // Many stores refuse Amazon's newer checksums. Each request is still signed with the SHA-256 of its body.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    expectContinueHeader: false,
    maxAttempts: 4,
    requestHandler: {
      connectionTimeout: 5000,
      socketTimeout: 60_000,
      httpsAgent: { keepAlive: true, ca, rejectUnauthorized: !insecure },
    },
  });
}

export function bucketShelf(settings: BucketSettings): Shelf {
  const client = clientFor(settings);
  const Bucket = settings.bucket;

  function explain(error: unknown): never {
    const place = `bucket ${Bucket}${settings.endpoint ? ` at ${settings.endpoint}` : ''}`;
    const code = error instanceof s3.S3ServiceException ? `${error.name}: ` : '';
    throw new Error(`${place}: ${code}${messageOf(error)}`, { cause: error });
  }

  async function write(Key: string, content: Parameters<Shelf['write']>[1]): Promise<void> {
    const spare: Buffer[] = [];
    const uploads: Promise<s3.CompletedPart>[] = [];
    let UploadId: string | undefined;
    const upload = async (Body: Buffer, PartNumber: number) => {
      const command = new s3.UploadPartCommand({ Bucket, Key, UploadId, PartNumber, Body });
      const { ETag } = await client.send(command).catch(explain);
      spare.push(Body);
      return { ETag, PartNumber };
    };
    try {
      for await (const { bytes, isLast } of partsOf(content, spare)) {
        if (isLast && !UploadId) {
          await client.send(new s3.PutObjectCommand({ Bucket, Key, Body: bytes })).catch(explain);
          return;
        }
        UploadId ??= (await client.send(new s3.CreateMultipartUploadCommand({ Bucket, Key })).catch(explain)).UploadId;
        const started = upload(bytes, uploads.length + 1);
        // Its failure is taken up below, when its turn comes.
        started.catch(() => {});
        uploads.push(started);
        await uploads.at(-UPLOADS_AT_ONCE);
      }
      const MultipartUpload = { Parts: await Promise.all(uploads) };
      await client
        .send(new s3.CompleteMultipartUploadCommand({ Bucket, Key, UploadId, MultipartUpload }))
        .catch(explain);
    } catch (error) {
      await Promise.allSettled(uploads);
      if (UploadId) await client.send(new s3.AbortMultipartUploadCommand({ Bucket, Key, UploadId })).catch(() => {});
      throw error;
    }
  }

  async function listFrom(Prefix: string): Promise<Map<string, number>> {
    const found = new Map<string, number>();
    for await (const { Contents = [] } of s3.paginateListObjectsV2({ client }, { Bucket, Prefix }))
      for (const { Key = '', Size = 0 } of Contents) found.set(Key, Size);
    return found;
  }

  async function remove(key: string): Promise<void> {
    const isMeant = (other = '') => other === key || other.startsWith(`${key}/`);
    const keys = [...(await listFrom(key)).keys()].filter(isMeant);
    while (keys.length > 0) {
      const some = keys.splice(0, DELETIONS_AT_ONCE);
      await Promise.all(some.map((Key) => client.send(new s3.DeleteObjectCommand({ Bucket, Key }))));
    }
    // A killed Job leaves parts that no listing shows, and that are paid for. Not every store lets them be listed.
    const open = await client.send(new s3.ListMultipartUploadsCommand({ Bucket, Prefix: key })).catch(() => undefined);
    for (const { Key, UploadId } of open?.Uploads ?? [])
      if (isMeant(Key))
        await client.send(new s3.AbortMultipartUploadCommand({ Bucket, Key, UploadId })).catch(() => {});
  }

  return {
    write,
    read: (Key) =>
      client.send(new s3.GetObjectCommand({ Bucket, Key })).then(
        ({ Body }) => Body as AsyncIterable<Buffer>,
        (error: unknown) => (error instanceof s3.NoSuchKey ? undefined : explain(error)),
      ),
    list: (folder) => listFrom(folder && `${folder}/`).catch(explain),
    remove: (key) => remove(key).catch(explain),
  };
}

/** Fills the buffers that come back through `spare` again, so that memory does not depend on the garbage collector. */
async function* partsOf(content: Parameters<Shelf['write']>[1], spare: Buffer[]) {
  let [part, filled, index]: [Buffer, number, number] = [Buffer.allocUnsafe(partBytes(0)), 0, 0];
  for await (let chunk of content) {
    while (filled + chunk.length > part.length) {
      const room = part.length - filled;
      part.set(chunk.subarray(0, room), filled);
      chunk = chunk.subarray(room);
      yield { bytes: part, isLast: false };
      const [size, used] = [partBytes(++index), spare.pop()];
      [part, filled] = [used?.length === size ? used : Buffer.allocUnsafe(size), 0];
    }
    part.set(chunk, filled);
    filled += chunk.length;
  }
  yield { bytes: part.subarray(0, filled), isLast: true };
}
