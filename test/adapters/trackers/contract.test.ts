import { describe } from 'vitest';
import { createTrackers } from '../../../src/adapters/trackers/index.js';
import { Environment } from '../../../src/platform/config/index.js';
import { people } from '../made-up/discussions.js';
import { madeUpTracker } from '../made-up/tracker.js';
import { trackerContract } from './contract.js';

describe('a made-up tracker with keys such as ENG-1', () => {
  const { person, address, moreTrackers } = madeUpTracker();
  trackerContract(() => ({
    bed: people,
    repo: person,
    tracker: createTrackers({ environment: new Environment({ PROPR_DATA_DIR: '/unused' }) }, moreTrackers).open(
      address,
    ),
  }));
});
