/** The members of GPUBufferUsage, GPUMapMode and GPUShaderStage that are used. Node has no such globals. */

export const [MAP_READ, COPY_SRC, COPY_DST, UNIFORM, STORAGE] = [1, 4, 8, 64, 128];
export const COMPUTE = 4;
