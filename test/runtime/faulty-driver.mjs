/** Loaded before the command. It makes the machine seem to have a GPU, with the fault that ERGODIC_FAULT names. */
import fs from 'node:fs';
import { register, syncBuiltinESMExports } from 'node:module';

async function wrapDevice(method, around) {
  const { prototype } = (await import('webgpu')).globals.GPUDevice;
  const original = prototype[method];
  prototype[method] = function (...args) {
    return around(this, (given) => original.call(this, given), ...args);
  };
}

const faults = {
  refusesShaders: () => wrapDevice('createShaderModule', (_, create, { code }) => create({ code: `${code} ?` })),
  losesDevice: () =>
    wrapDevice('createBindGroup', (device, create, descriptor) => {
      device.destroy();
      return create(descriptor);
    }),
  lacksDawn() {
    const hook = 'export const resolve = (name, context, next) => next(name === "webgpu" ? "absent" : name, context);';
    register(`data:text/javascript,${encodeURIComponent(hook)}`);
    openLibrariesAs((name) => (name.startsWith('libvulkan') ? 'Module did not self-register' : undefined));
  },
  lacksVulkan: () =>
    openLibrariesAs((name) => (name.startsWith('libvulkan') ? `${name}: cannot open shared object file` : undefined)),
};

function openLibrariesAs(errorOf) {
  const { dlopen } = process;
  process.dlopen = (module, name, ...flags) => {
    if (errorOf(name)) throw new Error(errorOf(name));
    return dlopen(module, name, ...flags);
  };
}

await faults[process.env.ERGODIC_FAULT]();

const { existsSync } = fs;
fs.existsSync = (path) =>
  `${path}`.startsWith('/dev/') ? path === '/dev/nvidiactl' && !process.env.ERGODIC_NO_GPU : existsSync(path);
syncBuiltinESMExports();
