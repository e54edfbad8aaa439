import type { DescribeNodegroupRequest, DescribeNodegroupResponse } from '@aws-sdk/client-eks';
import type { GetProductsRequest } from '@aws-sdk/client-pricing';
import type { PublishInput } from '@aws-sdk/client-sns';
import { CATALOG, type CatalogType } from './catalog.js';
import { AwsError } from './errors.js';
import type { AccountState } from './state.js';
import { REGION, type Operations } from './types.js';

export function eksOperations(state: AccountState): Operations {
  return {
    DescribeNodegroup: ({ clusterName, nodegroupName }: DescribeNodegroupRequest): DescribeNodegroupResponse => {
      const group = state
        .groups()
        .find(({ spec: { managed } }) => managed?.clusterName === clusterName && managed?.name === nodegroupName);
      if (!group?.spec.managed) {
        throw new AwsError('ResourceNotFoundException', `No node group found for name: ${String(nodegroupName)}.`, 404);
      }
      return {
        nodegroup: {
          clusterName,
          nodegroupName,
          status: group.isRolling ? 'UPDATING' : 'ACTIVE',
          capacityType: group.spec.isSpot ? 'SPOT' : 'ON_DEMAND',
          labels: { ...group.spec.managed.labels },
          taints: [...(group.spec.managed.taints ?? [])],
          resources: { autoScalingGroups: [{ name: group.name }] },
        },
      };
    },
  };
}

function productOf(type: CatalogType): { attributes: Record<string, string>; terms: object } {
  const dimension = { unit: 'Hrs', pricePerUnit: { USD: type.dollarsPerHour.toFixed(10) } };
  return {
    attributes: {
      instanceType: type.name,
      regionCode: REGION,
      operatingSystem: 'Linux',
      tenancy: 'Shared',
      preInstalledSw: 'NA',
      capacitystatus: 'Used',
      operation: 'RunInstances',
      marketoption: 'OnDemand',
    },
    terms: { OnDemand: { offer: { priceDimensions: { rate: dimension } } } },
  };
}

export function pricingOperations(state: AccountState): Operations {
  return {
    GetProducts: ({ Filters = [], MaxResults = 100, NextToken: token }: GetProductsRequest) => {
      const products = CATALOG.map(productOf).filter(({ attributes }) =>
        Filters.every(({ Type, Field = '', Value = '' }) =>
          (Type === 'ANY_OF' ? Value.split(',') : [Value]).includes(attributes[Field] ?? ''),
        ),
      );
      const { entries, NextToken } = state.page(products, MaxResults, token);
      const PriceList = entries.map(({ attributes, terms }) => JSON.stringify({ product: { attributes }, terms }));
      return { FormatVersion: 'aws_v1', PriceList, NextToken };
    },
  };
}

export function snsOperations(state: AccountState): Operations {
  return {
    Publish: ({ Subject: subject, Message: message = '' }: PublishInput) => {
      if (subject !== undefined && !/^[!-~][ -~]{0,98}$/.test(subject)) {
        throw new AwsError('InvalidParameter', 'Invalid parameter: Subject');
      }
      state.emit('notification', { subject, message });
      return { MessageId: state.nextUuid() };
    },
  };
}
