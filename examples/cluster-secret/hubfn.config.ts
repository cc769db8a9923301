import { defineConfig } from 'hubfn';
import clusterSecret from './cluster-secret.js';

export default defineConfig({ functions: [clusterSecret] });
