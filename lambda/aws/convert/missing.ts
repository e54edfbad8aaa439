import { versionNameOf, type LaunchSource } from './launch-sources.js';

/** Names come from files, and the command is meant to be pasted into a shell. */
function quoted(word: string): string {
  return /^\w[\w./:-]*$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

export function missingSource({ template, configurationName = '' }: LaunchSource): string {
  if (!template) {
    const command = `aws autoscaling describe-launch-configurations --launch-configuration-names ${quoted(configurationName)}`;
    return `launch configuration ${configurationName} is missing: ${command}`;
  }
  const { LaunchTemplateId: id, LaunchTemplateName: name = id ?? '' } = template;
  const which = id ? `--launch-template-id ${quoted(id)}` : `--launch-template-name ${quoted(name)}`;
  const version = versionNameOf(template);
  const command = `aws ec2 describe-launch-template-versions ${which} --versions ${quoted(version)}`;
  return `version ${version} of launch template ${name} is missing: ${command}`;
}

export function missingTypes(names: readonly string[]): string {
  const command = `aws ec2 describe-instance-types --instance-types ${names.map(quoted).join(' ')}`;
  return `the description of ${names.join(', ')} is missing: ${command}`;
}

export function missingMatch(): string {
  return 'no instance type that is known meets its instance requirements: aws ec2 describe-instance-types';
}

export function missingTypeName(groupName: string): string {
  const command = `aws autoscaling describe-auto-scaling-groups --auto-scaling-group-names ${quoted(groupName)}`;
  return `its launch settings name no instance type: ${command}`;
}
