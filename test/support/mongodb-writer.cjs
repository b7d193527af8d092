// Inserts at majority with the official driver, into each of the given collections in turn, and logs what was acknowledged.
const { existsSync } = require('node:fs');
const { setTimeout: delay } = require('node:timers/promises');
const { MongoClient } = require('mongodb');

const [url, ...collections] = process.argv.slice(2);
const client = new MongoClient(url, {
  auth: { username: 'root', password: process.env.MONGODB_ROOT_PASSWORD },
  writeConcern: { w: 'majority' },
  ...(existsSync('/writer/ca.crt') && { tls: true, tlsCAFile: '/writer/ca.crt' }),
});

async function write() {
  for (let count = 0; ; count++) {
    const collection = collections[count % collections.length];
    const key = `${collection}/${count % 9}/${process.env.HOSTNAME}/${count}`;
    try {
      await client.db('app').collection(collection).insertOne({ _id: key });
      console.log(`ack ${key} ${Date.now()}`);
    } catch (error) {
      console.log(`error ${error.message}`);
    }
    await delay(10);
  }
}
void write();
