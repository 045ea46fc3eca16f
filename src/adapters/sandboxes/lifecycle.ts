import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { type Mount, messageOf, PullwrightError } from '../../contract/index.js';
import type { Environment, Logger } from '../../platform/config/index.js';
import { lastWords } from './host.js';
import { launcherMount } from './launch.js';
import { EGRESS_DIR } from './launcher/protocol.mjs';
import { makeMountPoints, removeMountPoints, requestedMounts } from './mounts.js';
import { handOver, takeBack } from './ownership.js';
import { servePorts } from './ports.js';
import type { RunFolder, RunFolders } from './run-folders.js';
import { type Enclosure, LauncherConnection } from './session.js';
import type { Sandbox, SandboxSpec } from './types.js';

export interface ProviderContext {
  environment: Environment;
  logger: Logger;
  folders: RunFolders;
}

/** The part of starting a sandbox that differs between implementations. */
export interface Recipe {
  /** All mounts in order, given those that every sandbox has, of which the home is the first. */
  mounts(common: Mount[], folder: RunFolder): Mount[];
  enclose(mounts: Mount[], folder: RunFolder): Enclosure;
}

export async function startSandbox(context: ProviderContext, spec: SandboxSpec, recipe: Recipe): Promise<Sandbox> {
  const logger = context.logger.child({ runId: spec.runId });
  const undo: (() => unknown)[] = [];
  let closing: Promise<void> | undefined;
  const close = () => {
    closing ??= undoAll(undo, logger);
    return closing;
  };

  try {
    const { enclosure, folder, handedOver } = await prepare({ ...context, logger }, spec, recipe, undo);
    let lossReason: string | null = null;
    const session = new LauncherConnection(enclosure, spec.leaseMs, (reason) => {
      lossReason = lastWords(reason) || 'it was killed';
      logger.warn({ reason }, 'the sandbox ended by itself');
    });
    undo.push(enclosure.destroy, () => session.end());
    // No command can run before this, so the launcher may come up while the files change hands.
    await handedOver;
    session.setUp();
    if (await session.started) {
      return { folder: folder.path, exec: (command) => session.exec(command), lossReason: () => lossReason, close };
    }
    throw new PullwrightError('sandbox_unavailable', enclosure.explain(session.errorOutput));
  } catch (error) {
    await close();
    if (error instanceof PullwrightError) throw error;
    const message = `The sandbox could not be prepared (${lastWords(messageOf(error))}); run "pullwright doctor".`;
    throw new PullwrightError('sandbox_unavailable', message, { cause: error });
  }
}

async function prepare(
  { folders, logger }: ProviderContext,
  spec: SandboxSpec,
  recipe: Recipe,
  undo: (() => unknown)[],
) {
  const requested = requestedMounts(spec);
  const writable = requested.filter((mount) => mount.writable).map(({ source }) => source);
  const folder = folders.create(spec.runId);
  // A sweep may come before a postponed removal. It must then leave the workspace, which is still in use, alone.
  const remove = () => undoAll([() => existsSync(folder.path) && folders.remove(folder)], logger);
  undo.push(
    () => (spec.postpone ? spec.postpone(remove) : remove()),
    () => rmSync(folder.manifest, { force: true }),
  );
  undo.push(await servePorts(folder.egress, spec.ports));
  writeFileSync(folder.manifest, writable.join('\0'));

  const own = [launcherMount(folder, spec), { source: folder.egress, target: EGRESS_DIR, writable: false }];
  const mounts = recipe.mounts([...requested, ...own], folder);
  const mountPoints: string[] = [];
  undo.push(
    () => removeMountPoints(mountPoints),
    () => takeBack(writable),
  );
  makeMountPoints(mounts, mountPoints);
  const enclosure = recipe.enclose(mounts, folder);
  return { enclosure, folder, handedOver: handOver(writable) };
}

/** A step that fails must not keep the caller from saving the work; what it leaves is swept later. */
async function undoAll(steps: (() => unknown)[], logger: Logger): Promise<void> {
  for (const step of steps.toReversed()) {
    try {
      await step();
    } catch (error) {
      logger.warn({ error: messageOf(error) }, 'could not clean up after a sandbox');
    }
  }
}
