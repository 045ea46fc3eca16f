export { type ArtifactFile, Artifacts, listArtifacts } from './store.js';
