import type { Subject } from '../../subject';
import { Limitations } from './limitations';
import { ProfilePicker, readProfileChoice } from './profile-picker';
import { Profiles } from './profiles';
import { Skills } from './skills';
import './extensions.css';

const permission = 'instance.manage_settings';

function AgentExtensions() {
  return (
    <>
      <p className="muted">A profile gives MCP servers and skills to the tasks and automations that select it.</p>
      <Profiles />
      <Skills />
      <Limitations />
    </>
  );
}

export default {
  settings: [{ tab: 'integrations', title: 'Agent extensions', order: 50, Component: AgentExtensions, permission }],
  newTaskFields: [{ name: 'extensions', Component: ProfilePicker, read: readProfileChoice, permission }],
} satisfies Subject;
