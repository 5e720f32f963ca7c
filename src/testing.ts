export { type Script, type ScriptedModel, type ScriptRequest, scripted } from "./models/scripted.ts";
export { calls, type Fault, fails, type Step, type StepOptions, type StepPart, says, thinks } from "./models/steps.ts";
