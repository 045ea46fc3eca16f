import { variable } from '../../../platform/config/index.js';

export const dockerVariables = {
  AGENT_DOCKER_IMAGE: variable.text('The image that agents run in. It is never pulled.', 'pullwright/agent:latest'),
  AGENT_CONTAINER_NETWORK: variable.choice(
    "The containers' network in `open` mode. With `bridge`, agents can go around the proxy, to private addresses too.",
    ['none', 'bridge'],
    'none',
  ),
  HOST_PROPR_DATA_DIR: variable.path("The data directory's path on the Docker host, for a worker in a container."),
  HOST_PROPR_EGRESS_SOCKET_DIR: variable.path(
    'The path of PROPR_EGRESS_SOCKET_DIR on the Docker host, for a worker in a container.',
  ),
};
