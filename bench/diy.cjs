// The usual do-it-yourself stack: salesforce-pubsub-api-client, and one prepared upsert for each event.
// Usage: node diy.cjs TARGET TABLE EVENTS SECONDS, with ACCESS_TOKEN, INSTANCE_URL and PUBSUB_URL in the environment.
// It stops after so many events or seconds, whichever comes first.
'use strict';

const { default: PubSubApiClient } = require('salesforce-pubsub-api-client');

const TOPIC = '/data/ChangeEvents';
const CREDIT = 100;
const [target, table, eventCount, seconds] = process.argv.slice(2);

async function openPostgres() {
    const client = new (require('pg').Client)(target);
    const names = new Map();
    await client.connect();
    return (text, values) => {
        if (!names.has(text)) names.set(text, `upsert${names.size}`);
        return client.query({ name: names.get(text), text, values });
    };
}

function openSqlite() {
    const database = new (require('node:sqlite').DatabaseSync)(target);
    const statements = new Map();
    database.exec('PRAGMA synchronous = FULL; PRAGMA cache_size = -8192');
    return (text, values) => {
        if (!statements.has(text)) statements.set(text, database.prepare(text.replace(/\$\d+/g, '?')));
        statements.get(text).run(...values);
    };
}

function toSql(field, value) {
    if (field === 'LastModifiedDate') return new Date(value).toISOString();
    if (field === 'Due__c') return new Date(value).toISOString().slice(0, 10);
    return typeof value === 'boolean' ? Number(value) : value;
}

function upsert(execute, payload) {
    const { recordIds, changedFields: fields } = payload.ChangeEventHeader;
    return execute(
        `INSERT INTO ${table} (id, ${fields}) VALUES ($1, ${fields.map((_, i) => `$${i + 2}`)}) ` +
            `ON CONFLICT (id) DO UPDATE SET ${fields.map((field) => `${field} = excluded.${field}`)}`,
        [recordIds[0], ...fields.map((field) => toSql(field, payload[field]))]);
}

async function main() {
    const execute = target.startsWith('postgresql://') ? await openPostgres() : openSqlite();
    const endpoint = new URL(process.env.PUBSUB_URL);
    if (endpoint.hostname !== '127.0.0.1') throw new Error('PUBSUB_URL must be on 127.0.0.1');

    // With a token of its own, the client dials nothing but this endpoint. It has no setting for a test's CA.
    const silent = () => {};
    const client = new PubSubApiClient(
        { authType: 'user-supplied', accessToken: process.env.ACCESS_TOKEN, instanceUrl: process.env.INSTANCE_URL,
          pubSubEndpoint: endpoint.host, rejectUnauthorizedSsl: false },
        { debug: silent, info: silent, warn: silent, error: console.error });
    await client.connect();

    // The next events travel while these are written, and no more than that wait in memory.
    let written = Promise.resolve();
    let earlierWritten = written;
    let count = 0;
    const now = () => Number(process.hrtime.bigint()) / 1e9;
    const deadline = now() + Number(seconds);
    client.subscribeFromEarliestEvent(TOPIC, (subscription, kind, data) => {
        if (kind === 'error') throw data;
        if (kind === 'lastEvent') {
            earlierWritten.then(() => client.requestAdditionalEvents(TOPIC, CREDIT));
            earlierWritten = written;
        }
        if (kind !== 'event') return;
        written = written.then(async () => {
            await upsert(execute, data.payload);
            if (++count < Number(eventCount) && now() < deadline) return;
            console.log(`${count} events by ${now()}`);
            process.exit(0);
        });
    }, CREDIT);
}

main();
