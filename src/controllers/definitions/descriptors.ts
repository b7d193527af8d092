// Reports in each ServiceDescriptor's status whether it can be used.
import { keyOf, refOf } from '../../api/kind.ts';
import { ServiceDescriptor } from '../../api/kinds.ts';
import { checkSpec, summarise } from '../../api/problems.ts';
import { serviceDescriptorSchema } from '../../api/service-references.ts';
import type { ControllerFactory } from '../controller.ts';

export const descriptorController: ControllerFactory = ({ store }, enqueue) => {
  store.cache(ServiceDescriptor).onChange((current) => current && enqueue(keyOf(current.metadata)));
  return {
    name: 'descriptor',
    async reconcile(key) {
      const descriptor = store.get(ServiceDescriptor, refOf(key));
      if (!descriptor) return;
      const parsed = checkSpec(serviceDescriptorSchema, descriptor);
      await store.setStatus(ServiceDescriptor, descriptor, {
        observedGeneration: descriptor.metadata.generation,
        phase: parsed.ok ? 'Available' : 'Unavailable',
        message: parsed.ok ? undefined : summarise(parsed.problems),
      });
    },
  };
};
