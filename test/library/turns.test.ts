import { expect, test } from "vitest";
import { says } from "../../src/testing.ts";
import { library } from "./library.fixture.ts";

test("a session's next turn knows its own turns, and those that another session took in between", async () => {
  const { session, open } = library(({ messages }) =>
    says(messages.flatMap((message) => (message.role === "user" ? message.text : [])).join(" ")),
  );
  await session.send("one");
  expect((await session.send("two")).output).toBe("one two");
  await open({ sessionId: session.id }).send("three");
  expect((await session.send("four")).output).toBe("one two three four");
});
