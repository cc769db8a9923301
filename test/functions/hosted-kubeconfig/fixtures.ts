import { objectOf } from 'hubfn';
import { Secret } from 'hubfn/kinds';
import { Klusterlet } from '../../../functions/_ocm/klusterlet.js';
import { HostedCluster } from '../../../functions/hosted-kubeconfig/hosted-cluster.js';
import { SECRET_NAME } from '../../../functions/hosted-kubeconfig/repair.js';
import { condition } from '../../support/fixtures.js';

export const hosted = (name, metadata = {}, available = condition('Available', 'True', 'AsExpected')) =>
  objectOf(HostedCluster, { namespace: 'clusters', name, ...metadata }, { status: { conditions: [available] } });

export const secret = (namespace, name = SECRET_NAME) =>
  objectOf(Secret, { namespace, name }, { data: { kubeconfig: btoa('private') } });

export const klusterlet = (name, mode) => objectOf(Klusterlet, { name }, { spec: { deployOption: { mode } } });
