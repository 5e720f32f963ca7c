import { Component, type ReactNode } from "react";

interface Props {
  /** When this changes, it tries again. */
  resetBy: unknown;
  fallback: ReactNode;
  children: ReactNode;
}

/** Keeps a part that cannot be drawn from taking the page with it. */
export class Boundary extends Component<Props> {
  override state = { broken: false };

  static getDerivedStateFromError(): object {
    return { broken: true };
  }

  override componentDidUpdate({ resetBy }: Props): void {
    if (this.state.broken && resetBy !== this.props.resetBy) this.setState({ broken: false });
  }

  override render(): ReactNode {
    return this.state.broken ? this.props.fallback : this.props.children;
  }
}
