// The definitions that a Kubernetes cluster offers.
import { type Catalogue, catalogueOf } from '../../controllers/definitions/catalogue.ts';
import { DEFINITION_KINDS } from '../../controllers/definitions/kinds.ts';
import { isApiError } from '../../kube/errors.ts';
import { listAll, type Session } from './session.ts';

/** Someone who is confined to a namespace may not list definitions, and can still use the built-in ones. */
export async function readCatalogue({ client }: Session): Promise<Catalogue> {
  try {
    return catalogueOf((await Promise.all(DEFINITION_KINDS.map((kind) => listAll(client, kind, {})))).flat());
  } catch (error) {
    if (isApiError(error, 403)) return catalogueOf([]);
    throw error;
  }
}
