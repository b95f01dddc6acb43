// Types for the import that wgsl_reflect's README prescribes. Node cannot load the package by its bare name, because
// its main file is CommonJS inside an ES package. No `exports` map promises this path, so the version is pinned.
declare module 'wgsl_reflect/wgsl_reflect.module.js' {
  export * from 'wgsl_reflect';
}
