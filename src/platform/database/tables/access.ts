import type { Generated } from 'kysely';
import { type HostedForge, type LoginSession, OWNER_ID, type Role } from '../../../contract/index.js';
import type { Migration, SchemaTools } from '../columns.js';

export interface AccessTables {
  instance_members: {
    id: string;
    name: string;
    role: Role;
    forge: HostedForge | null;
    /** A numeric id means something only on the forge at this address. */
    forge_url: string | null;
    forge_user_id: number | null;
    forge_login: string | null;
    signed_in_at: number | null;
    /** They have read every notice up to this one. */
    inbox_read_through: Generated<number>;
    created_at: number;
  };
  member_repositories: { member_id: string; repository_id: string };
  /** The entries of PROPR_ADMIN_USERS that have had their one effect. */
  used_bootstrap_names: { name: string };
  /** Of each secret, only the hash is kept. */
  credentials: {
    id: string;
    hash: string;
    kind: 'session' | 'token' | 'link' | 'invitation' | 'app_state';
    /** Whom it signs in; of an invitation, who made it. */
    member_id: string;
    /** Who made a link or an invitation, which lasts only while they are an administrator. */
    issuer_id: string | null;
    name: string;
    /** JSON: what a token is limited to, or what an invitation gives. */
    terms: string;
    created_at: number;
    expires_at: number | null;
    last_used_at: number | null;
  };
  audit_events: {
    id: Generated<number>;
    at: number;
    member_id: string;
    actor: string;
    action: string;
    details: string;
  };
  sign_in_attempts: { client: string; minute: number; attempts: number };
  /** At most one row. The address is in the vault. */
  inbox_webhook: {
    id: string;
    format: 'json' | 'slack';
    min_severity: 'info' | 'warning' | 'error';
    /** The last inbox item that was dealt with. */
    sent_up_to: number;
    last_error: string | null;
  };
  /** The latest of each agent. What was typed and not yet read is in the vault. */
  agent_logins: {
    agent_id: string;
    id: string;
    member_id: string;
    state: LoginSession['state'];
    output: string;
    error: string | null;
    /** When the process that runs it last gave a sign of life. */
    seen_at: number;
  };
}

/** In a type, `!` means not null. */
function createTable({ db }: SchemaTools, name: string, key: string[], columns: Record<string, string>) {
  let table = db.schema.createTable(name) as ReturnType<SchemaTools['countedTable']>;
  for (const [column, type] of Object.entries(columns)) {
    const dataType = type.startsWith('text') ? 'text' : 'bigint';
    table = table.addColumn(column, dataType, (built) => (type.endsWith('!') ? built.notNull() : built));
  }
  return table.addPrimaryKeyConstraint(`${name}_primary_key`, key as 'id'[]).execute();
}

export const createAccessTables: Migration = async (tools) => {
  const { db, countedTable } = tools;
  await createTable(tools, 'instance_members', ['id'], {
    id: 'text!',
    name: 'text!',
    role: 'text!',
    forge: 'text',
    forge_url: 'text',
    forge_user_id: 'bigint',
    forge_login: 'text',
    signed_in_at: 'bigint',
    created_at: 'bigint!',
  });
  await db.schema
    .createIndex('instance_members_by_account')
    .unique()
    .on('instance_members')
    .columns(['forge_url', 'forge_user_id'])
    .execute();
  await db
    .withTables<Pick<AccessTables, 'instance_members'>>()
    .insertInto('instance_members')
    .values({ id: OWNER_ID, name: 'Owner', role: 'administrator', created_at: Date.now() })
    .execute();
  await createTable(tools, 'member_repositories', ['member_id', 'repository_id'], {
    member_id: 'text!',
    repository_id: 'text!',
  });
  await createTable(tools, 'used_bootstrap_names', ['name'], { name: 'text!' });
  await createTable(tools, 'credentials', ['hash'], {
    id: 'text!',
    hash: 'text!',
    kind: 'text!',
    member_id: 'text!',
    issuer_id: 'text',
    name: 'text!',
    terms: 'text!',
    created_at: 'bigint!',
    expires_at: 'bigint',
    last_used_at: 'bigint',
  });
  let audit = countedTable('audit_events').addColumn('at', 'bigint', (column) => column.notNull());
  for (const name of ['member_id', 'actor', 'action', 'details']) {
    audit = audit.addColumn(name, 'text', (column) => column.notNull());
  }
  await audit.execute();
  await createTable(tools, 'sign_in_attempts', ['client', 'minute'], {
    client: 'text!',
    minute: 'bigint!',
    attempts: 'bigint!',
  });
  await createTable(tools, 'inbox_webhook', ['id'], {
    id: 'text!',
    format: 'text!',
    min_severity: 'text!',
    sent_up_to: 'bigint!',
    failures: 'bigint!',
    retry_at: 'bigint!',
    last_error: 'text',
  });
  await createTable(tools, 'agent_logins', ['agent_id'], {
    agent_id: 'text!',
    id: 'text!',
    member_id: 'text!',
    state: 'text!',
    output: 'text!',
    error: 'text',
    seen_at: 'bigint!',
  });
};
