export { type AgendaParts, putOnAgenda, type Subject, workThroughAgenda } from './agenda.js';
