import { Component, type ReactNode } from 'react';
import { messageOf } from '../contract';
import { Button, Notice, Page } from '../ui';

interface Props {
  /** A new value tries again. */
  resetKey: string;
  children: ReactNode;
}

/** Keeps the menu working when a page cannot be drawn. */
export class CrashBoundary extends Component<Props, { message?: string }> {
  override state: { message?: string } = {};

  static getDerivedStateFromError(error: unknown) {
    return { message: messageOf(error) };
  }

  override componentDidUpdate(previous: Props) {
    if (previous.resetKey !== this.props.resetKey && this.state.message) this.setState({ message: undefined });
  }

  override render() {
    if (this.state.message === undefined) return this.props.children;
    return (
      <Page title="This page could not be shown">
        <Notice tone="danger" actions={<Button onClick={() => location.reload()}>Reload</Button>}>
          {this.state.message}
        </Notice>
      </Page>
    );
  }
}
