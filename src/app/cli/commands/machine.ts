import { type Command, Option } from 'commander';
import {
  assignment,
  commaSeparated,
  examples,
  jsonOption,
  maxCostOption,
  sandboxOption,
  wholeNumber,
} from './options.js';

export function declareMachine(program: Command): void {
  program
    .command('init')
    .description("work out a repository's setup and checks, try them, and write .propr/workflow.yml")
    .argument('[dir]', 'a folder of the repository', '.')
    .option('--print', 'only print the proposal')
    .addOption(new Option('--force', 'replace the file if there is one').conflicts('print'))
    .option('--no-trial', 'only read files, and run nothing')
    .addOption(
      new Option('--agent <alias|type>', 'if the trial fails, this agent mends the proposal').conflicts('trial'),
    )
    .addOption(new Option('--agent-command <line>', 'a shell line to use as that agent').conflicts(['agent', 'trial']))
    .option('--model <id>', "default: the agent's own")
    .addOption(maxCostOption())
    .addOption(sandboxOption())
    .addOption(jsonOption())
    .addHelpText('after', examples('init', 'init ../shop --print', 'init --agent claude'))
    .action(async (dir, options) => (await import('../actions/init.js')).init(dir, options));

  program
    .command('doctor')
    .description('check git, the sandbox, the agents and the forges')
    .option('--fix', 'offer to install the AppArmor profile, where bubblewrap needs one')
    .addOption(
      new Option('--live <repo>', 'take an issue to a pull request in this scratch repository, at no cost').conflicts(
        'fix',
      ),
    )
    .option('--agent <alias|type>', 'with --live, also make one small, paid request with this agent')
    .option('--yes', 'with --fix or --live, do not ask first')
    .addOption(jsonOption())
    .addHelpText('after', examples('doctor', 'doctor --fix', 'doctor --live acme/scratch --agent claude'))
    .action(async (options) => (await import('../actions/doctor.js')).doctor(options));

  program
    .command('image')
    .description("manage the Docker sandbox's image")
    .command('build')
    .description('build the image with the agent CLIs')
    .option('--tag <name>', 'default: AGENT_DOCKER_IMAGE')
    .option('--base-image <name>', 'the image to build on')
    .option('--without <agents>', 'leave out these CLIs', commaSeparated)
    .option('--build-arg <name=value>', 'an argument of Dockerfile.agent, such as PACKAGES; repeatable', assignment)
    .addHelpText('after', examples('image build', 'image build --without antigravity,vibe --tag acme/agent'))
    .action(async (options) => (await import('../actions/image.js')).build(options));

  program
    .command('service')
    .description('run the service under systemd')
    .command('install')
    .description('write a systemd unit, and start it now and at boot')
    .addOption(new Option('--user', 'a unit of your own (the default, except for root)').conflicts('system'))
    .option('--system', 'a unit of the machine; asks for root through sudo')
    .option('--port <number>', 'as for serve', wholeNumber(1, 65535))
    .option('--host <address>', 'as for serve')
    .option('--print', 'only print the unit')
    .addHelpText('after', examples('service install', 'service install --system --port 8080'))
    .action(async (options) => (await import('../actions/service.js')).install(options));
}
