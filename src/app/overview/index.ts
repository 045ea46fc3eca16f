export { requireAction } from './actions.js';
export { Attention } from './attention.js';
export { deniedHosts } from './denied-hosts.js';
export { readFigures } from './figures.js';
export { pieceOf } from './piece.js';
export { pieceDetail, pieceSummary, requestOf, visiblePiece } from './piece-view.js';
export { retryAsAsked } from './retry.js';
