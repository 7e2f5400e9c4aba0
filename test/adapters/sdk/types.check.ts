/** Never run: `types.test.ts` has the compiler check it against the package's published types. */
import type Anthropic from '@anthropic-ai/sdk';
import { type BetaLocalFilesystemMemoryTool, betaMemoryTool } from '@anthropic-ai/sdk/tools/memory/node';
import type { InMemoryChatMessageHistory } from '@langchain/core/chat_history';
import type { InMemoryStore, MemorySaver } from '@langchain/langgraph';
import type Letta from '@letta-ai/letta-client';
import type { InMemoryStore as MastraStore } from '@mastra/core/storage';
import type { MemoryClient } from 'mem0ai';
import type { Memory } from 'mem0ai/oss';
import { runWithContext, type Trail } from 'mnema-audit';
import * as anthropic from 'mnema-audit/anthropic';
import * as langchain from 'mnema-audit/langchain';
import * as langgraph from 'mnema-audit/langgraph';
import * as letta from 'mnema-audit/letta';
import * as mastra from 'mnema-audit/mastra';
import * as mem0 from 'mnema-audit/mem0';
import { expectTypeOf } from 'vitest';

declare function some<Type>(): Type;

expectTypeOf(anthropic.wrap(some<Anthropic>())).toEqualTypeOf<Anthropic>();
expectTypeOf(letta.wrap(some<Letta>())).toEqualTypeOf<Letta>();
expectTypeOf(mastra.wrap(some<MastraStore>())).toEqualTypeOf<MastraStore>();
expectTypeOf(mem0.wrap(some<MemoryClient>())).toEqualTypeOf<MemoryClient>();
expectTypeOf(mem0.wrap(some<Memory>())).toEqualTypeOf<Memory>();
expectTypeOf(langchain.wrap(some<InMemoryChatMessageHistory>())).toEqualTypeOf<InMemoryChatMessageHistory>();
expectTypeOf(langgraph.wrap(some<MemorySaver>(), { trail: some<Trail>() })).toEqualTypeOf<MemorySaver>();
expectTypeOf(langgraph.wrap(some<InMemoryStore>())).toEqualTypeOf<InMemoryStore>();
betaMemoryTool(anthropic.wrap(some<BetaLocalFilesystemMemoryTool>(), { memories: 'memories' }));
expectTypeOf(runWithContext({ actor: 'owner' }, () => 1)).toEqualTypeOf<number>();
expectTypeOf(some<Trail>().audit({ operation: 'put' }, async () => 1)).toEqualTypeOf<Promise<number>>();

// @ts-expect-error The wrapped object is not `any`.
letta.wrap(some<Letta>()).blocks.update(1);
// @ts-expect-error Nor are the options.
mem0.wrap(some<Memory>(), { read: true });
