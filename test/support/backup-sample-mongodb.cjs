// Runs in a MongoDB pod with the official driver: writes data that is easy to get wrong, and describes all that is there.
const { hash } = require('node:crypto');
const { Binary, BSONRegExp, Decimal128, Double, Long, MaxKey, MongoClient } = require('mongodb');

/** The member that is asked need not be the primary. */
async function withPrimary(client, use) {
  const { primary, msg } = await client.db('admin').command({ hello: 1 });
  if (!primary) return use(client, msg === 'isdbgrid');
  const auth = { username: 'root', password: process.env.MONGODB_ROOT_PASSWORD };
  const other = new MongoClient(`mongodb://${primary}/?directConnection=true`, { auth });
  return use(other, false).finally(() => other.close());
}

const times = (length, make) => Array.from({ length }, (_, n) => make(n));

async function seed(client, isSharded) {
  const [admin, shop] = [client.db('admin'), client.db('shop')];
  const orders = shop.collection('orders');
  await orders.createIndex({ customer: 1, placed: -1 }, { name: 'by customer', unique: true });
  await orders.createIndex({ note: 'text' }, { weights: { note: 3 } });
  await orders.createIndex({ placed: 1 }, { expireAfterSeconds: 2e9, partialFilterExpression: { total: { $gt: 5 } } });
  await orders.createIndex(
    new Map([
      ['b', 1],
      ['2', -1],
    ]),
    { sparse: true },
  );
  await shop.createCollection('readings', { timeseries: { timeField: 'at', metaField: 'sensor' } });
  await shop.collection('readings').createIndex({ value: 1 });
  if (isSharded) {
    await admin.command({ shardCollection: 'shop.orders', key: { customer: 1 } });
    await admin.command({ shardCollection: 'shop.readings', key: { 'sensor.id': 1, at: 1 } });
    await admin.command({ shardCollection: 'logs.events', key: { _id: 'hashed' } });
  }
  await orders.insertMany(
    times(300, (n) => ({ _id: n, customer: n % 7, placed: new Date(1.7e12 + n), total: n, note: `order ${n}` })),
  );
  await shop
    .collection('readings')
    .insertMany(times(50, (n) => ({ _id: n, at: new Date(1.7e12 + n * 1e6), sensor: { id: n % 3 }, value: n })));
  await client
    .db('logs')
    .collection('events')
    .insertMany(times(200, (n) => ({ _id: `event ${n}` })));

  const odd = {
    whole: new Double(1),
    small: Long.fromInt(1),
    exact: Decimal128.fromString('0.10'),
    bytes: new Binary(Buffer.from([0, 255]), 128),
    pattern: new BSONRegExp('a b', 'x'),
    last: new MaxKey(),
  };
  await shop.collection('odd').insertOne({
    _id: 1,
    ...odd,
    order: new Map([
      ['b', 1],
      ['2', 2],
      ['1', 3],
    ]),
  });
  // The document is older than the validator, and does not satisfy it.
  await shop.command({ collMod: 'odd', validator: { whole: { $gt: Long.fromInt(5) } } });
  await shop.createCollection('recent', { capped: true, size: 4096, max: 3 });
  await shop.collection('recent').insertMany(times(5, (n) => ({ _id: -n })));
  await shop.createCollection('names', { collation: { locale: 'sv', strength: 2 } });
  await shop.createCollection('clustered', { clusteredIndex: { key: { _id: 1 }, unique: true } });
  await shop.collection('clustered').insertOne({ _id: 'one' });
  await shop.createCollection('large orders', { viewOn: 'orders', pipeline: [{ $match: { total: { $gt: 290 } } }] });
  await admin.collection('notes').insertOne({ _id: 'kept in admin' });
  await shop.command({
    createRole: 'clerk',
    privileges: [{ resource: { db: 'shop', collection: 'orders' }, actions: ['find'] }],
    roles: [],
  });
  await shop.command({ createUser: 'alice', pwd: 'wonderland', roles: ['clerk'] });
}

const digestOf = (documents) => hash('sha256', Buffer.concat(documents)).slice(0, 16);

async function survey(client, isSharded) {
  const lines = [];
  const { databases } = await client.db('admin').admin().listDatabases({ nameOnly: true });
  for (const db of databases.filter(({ name }) => !/^(local|config)$/.test(name)).map(({ name }) => client.db(name))) {
    for (const { name, type, options } of await db
      .listCollections({ name: { $not: /^system\.|^keelson/ } })
      .toArray()) {
      const collection = db.collection(name);
      const documents = await collection
        .find({}, { raw: true, sort: options.capped ? undefined : { _id: 1 } })
        .map((bytes) => Buffer.from(bytes))
        .toArray();
      lines.push(
        `${collection.namespace}: ${type} ${JSON.stringify(options)}, ${documents.length} documents ${digestOf(documents)}`,
      );
      for (const { v: _, name: index, ...rest } of type === 'view' ? [] : await collection.indexes())
        lines.push(
          `${collection.namespace}: index ${index} ${JSON.stringify(Object.entries(rest).sort(([a], [b]) => a.localeCompare(b)))}`,
        );
    }
  }
  // An object would put the numeric key first.
  const hint = new Map([
    ['b', 1],
    ['2', -1],
  ]);
  lines.push(
    `a numeric key keeps its place: ${(await client.db('shop').collection('orders').find({}, { hint }).toArray()).length}`,
  );
  for (const { _id, key } of isSharded
    ? await client
        .db('config')
        .collection('collections')
        .find({ _id: /^(shop|logs)/ })
        .toArray()
    : [])
    lines.push(`${_id}: sharded by ${JSON.stringify(key)}`);

  const alice = new MongoClient(`mongodb://alice:wonderland@${client.options.hosts[0]}/shop?directConnection=true`);
  const count = (name) =>
    alice
      .db()
      .collection(name)
      .find()
      .toArray()
      .then(
        ({ length }) => length,
        ({ codeName }) => codeName,
      );
  lines.push(`alice reads orders: ${await count('orders')}, and odd: ${await count('odd')}`);
  await alice.close();
  return lines.sort();
}

module.exports = { seed: (client) => withPrimary(client, seed), survey: (client) => withPrimary(client, survey) };
