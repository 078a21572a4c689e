// Keeps a notice on the TUI's screen.
//
// omp writes an `info` notice over the one before, if that is still the last block of the
// transcript. A block without lines after it prevents that. It is on the screen only, so it
// reaches neither the session's file nor a model.

import type { ExtensionContext } from "@oh-my-pi/pi-coding-agent";

interface Component {
  children?: Component[];
  addChild?(child: object): void;
}

const WIDGET = "opsx-screen";

export function keepLastNotice(ctx: ExtensionContext): void {
  // Only a widget's factory is handed the screen, so a widget is set and removed again.
  ctx.ui.setWidget(WIDGET, (tui) => {
    findTranscript(tui as Component)?.addChild?.(emptyBlock());
    return emptyBlock();
  });
  ctx.ui.setWidget(WIDGET, undefined);
}

/** omp does not export the transcript's class, so it is known by one of its methods. */
function findTranscript(component: Component): Component | undefined {
  if ("blockStates" in component) return component;
  return component.children?.map(findTranscript).find(Boolean);
}

function emptyBlock() {
  return { render: () => [], invalidate() {} };
}
