import type { Image } from '@aws-sdk/client-ec2';
import type { Nodegroup } from '@aws-sdk/client-eks';
import type { Disk, LaunchSource } from './launch-sources.js';

const USUAL_ROOT_DEVICES = ['/dev/xvda', '/dev/sda1'];
/** Bottlerocket's root device holds only the operating system. */
const BOTTLEROCKET_DATA_DEVICE = '/dev/xvdb';

function sizeOf(disks: readonly Disk[] | undefined, devices: readonly string[]): number | undefined {
  return disks?.find(({ DeviceName = '' }) => devices.includes(DeviceName))?.Ebs?.VolumeSize;
}

function kubeletDevices(image: Image | undefined, nodegroup: Nodegroup | undefined): readonly string[] {
  if (/bottlerocket/i.test(`${image?.Name ?? ''} ${nodegroup?.amiType ?? ''}`)) return [BOTTLEROCKET_DATA_DEVICE];
  return image?.RootDeviceName ? [image.RootDeviceName] : USUAL_ROOT_DEVICES;
}

/** The size of the volume that holds the kubelet's files. */
export function rootVolumeGibOf(source: LaunchSource, image?: Image, nodegroup?: Nodegroup): number | undefined {
  const devices = kubeletDevices(image, nodegroup);
  return sizeOf(source.disks, devices) ?? nodegroup?.diskSize ?? sizeOf(image?.BlockDeviceMappings, devices);
}
