// The kinds that a catalogue is made of, for those who read manifests.
export { DEFINITION_KINDS, isDefinition } from '../controllers/definitions/kinds.ts';
