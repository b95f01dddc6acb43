// The package's main file is CommonJS inside an ES package, so its module build is imported by path.
declare module 'wgsl_reflect/wgsl_reflect.module.js' {
  export * from 'wgsl_reflect';
}
