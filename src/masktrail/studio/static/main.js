// Starting the page. The modules without a name below tie themselves to it.

import "./controls.js";
import "./objects.js";
import "./pointer.js";
import "./scrubbing.js";
import "./stage.js";
import "./status.js";
import "./transport.js";
import { call } from "./api.js";
import { byId, toast } from "./dom.js";
import { goTo } from "./player.js";
import { update } from "./state.js";
import { keepInSync, sync } from "./sync.js";

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  toast(event.reason.message, "error");
});
byId("offline-dialog").oncancel = (event) => event.preventDefault();

const run = await call("run");
update({ run });
document.title = `${run.name} · masktrail studio`;
document.body.classList.toggle("stills", run.stills);
byId("video-name").textContent = run.name;
if (run.brokeOff) toast(run.brokeOff, "error");
await sync();
keepInSync();
goTo(/^#\d+$/.test(location.hash) ? Number(location.hash.slice(1)) : run.first);
