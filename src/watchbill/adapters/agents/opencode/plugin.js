// watchbill's plugin for OpenCode's terminal UI. It writes what the UI knows to a private file,
// and takes answers and messages on a private socket. Nothing in OpenCode ever waits for it.
import { spawn } from "node:child_process"
import fs from "node:fs"
import net from "node:net"
import os from "node:os"
import path from "node:path"

const EVENTS = [
  "session.status", "session.error", "message.updated", "message.part.updated", "message.removed",
  "permission.asked", "permission.replied", "question.asked", "question.replied",
  "question.rejected",
]
const PROMPTS_KEPT = 8
const SOCKET_PATH_BYTES = 103
const GATHER_MS = 30
const GLANCE_MS = 500
const TURN_BEGINS_MS = 5000

// An error that escaped would be shown in the user's pane, or end OpenCode.
const quietly = (act) => (...given) => {
  try {
    return act(...given)
  } catch {}
}

class Conversations {
  constructor(api) {
    this.api = api
    this.sessions = api.state.session
    this.heard = new Set()
    this.visited = new Set() // A shared server also tells of other terminals' conversations.
    this.errors = new Map()
    this.firstSeen = new Map()
  }

  hear({ type, properties: { sessionID, error } }) {
    if (sessionID) this.heard.add(sessionID)
    if (type === "session.error" && error) this.errors.set(sessionID, { error, at: Date.now() })
  }

  root(id) {
    const parent = this.sessions.get(id)?.parentID
    return parent ? this.root(parent) : id
  }

  get shown() {
    const route = this.api.route.current
    return route.name === "session" ? this.root(route.params.sessionID) : ""
  }

  get prompts() {
    return this.sessions.messages(this.shown).filter((message) => message.role === "user")
  }

  text(message) {
    const parts = this.api.state.part(message.id)
    const words = parts.filter((part) => part.type === "text" && !part.synthetic)
    return words.map((part) => part.text).join("\n\n")
  }

  requests() {
    const ours = [...this.heard].filter((id) => this.visited.has(this.root(id)))
    const pending = ours.flatMap((id) => [
      ...this.sessions.permission(id),
      ...this.sessions.question(id),
    ])
    this.firstSeen = new Map(pending.map(({ id }) => [id, this.firstSeen.get(id) ?? Date.now()]))
    return pending.map((request) => {
      const parts = this.api.state.part(request.tool?.messageID)
      const call = parts.find((part) => part.callID && part.callID === request.tool.callID)
      return { ...request, input: call?.state?.input, at: this.firstSeen.get(request.id) }
    })
  }

  ending(last) {
    // An error that comes before any reply is in no message.
    const told = this.errors.get(this.shown)
    const unanswered = !last.time.completed && told?.at >= last.time.created
    const error = last.error ?? (unanswered ? told.error : undefined)
    if (!error && !last.time.completed) return undefined
    return {
      at: last.time.completed ?? told?.at ?? last.time.created,
      reply: last.role === "assistant" ? this.text(last) : "",
      finish: last.finish,
      error: error && {
        name: error.name,
        message: error.data?.message,
        status: error.data?.statusCode,
      },
    }
  }

  snapshot() {
    const shown = this.shown
    if (shown) for (const known of [this.visited, this.heard]) known.add(shown)
    const family = [...this.heard].filter((id) => this.root(id) === shown)
    const statuses = family.map((id) => this.sessions.status(id))
    const working = statuses.filter((status) => status && status.type !== "idle")
    const last = this.sessions.messages(shown).at(-1)
    const ending = last && !working.length ? this.ending(last) : undefined
    const beginning = last && !ending && Date.now() - last.time.created < TURN_BEGINS_MS
    return {
      ready: this.api.state.ready,
      conversation: shown,
      folder: this.sessions.get(shown)?.directory ?? this.api.state.path.directory,
      turn: this.prompts.at(-1)?.id,
      busy: working.length > 0 || Boolean(beginning),
      retry: working.find((status) => status.type === "retry")?.message,
      requests: this.requests(),
      ending,
      prompts: this.prompts
        .slice(-PROMPTS_KEPT)
        .map((message) => ({ at: message.time.created, text: this.text(message) })),
    }
  }
}

// Each order gives {} if it was carried out, or says why nothing was done.
async function answer({ api }, now, { id, reply, message, answers }) {
  const request = now.requests.find((each) => each.id === id)
  if (!request) return { held: "that request is gone" }
  const which = { requestID: id, directory: api.state.session.get(request.sessionID)?.directory }
  const { permission, question } = api.client
  const { error } = await (!request.questions
    ? permission.reply({ ...which, reply, message: message || undefined })
    : reply === "reject"
      ? question.reject(which)
      : question.reply({ ...which, answers }))
  return error ? { held: "OpenCode did not take the answer" } : {}
}

// The agent (Build, Plan) and model that the user has picked are told only by the input box.
async function picked(api, label) {
  const agents = (await api.client.app.agents()).data ?? []
  const agent = agents
    .toSorted((one, other) => other.name.length - one.name.length)
    .find(({ name }) => label.toLowerCase().startsWith(`${name.toLowerCase()} `))
  const model = api.state.provider
    .flatMap((provider) => Object.values(provider.models).map((model) => ({ provider, model })))
    .find(({ provider, model }) => `${label} `.includes(`· ${model.name} ${provider.name} `))
  return {
    agent: agent?.name,
    model: model && { providerID: model.provider.id, modelID: model.model.id },
  }
}

async function send(conversations, now, { conversation, text, label }) {
  const { api } = conversations
  if (now.conversation !== conversation) return { held: "it has moved to another conversation" }
  if (now.busy || now.requests.length) return { held: "it is busy" }
  const previous = conversations.prompts.at(-1)
  const { agent = previous?.agent, model = previous?.model } = await picked(api, label)
  if (!agent || !model) return { held: "its input box does not show its agent and model" }
  const same = model.modelID === previous?.model?.modelID
  const variant = same ? previous.model.variant : undefined
  const sessionID = conversation || (await api.client.session.create({})).data?.id
  if (!sessionID) return { held: "OpenCode did not begin a conversation" }
  if (!conversation) api.route.navigate("session", { sessionID })
  const prompt = { sessionID, agent, model, variant, parts: [{ type: "text", text }] }
  const { error } = await api.client.session.promptAsync(prompt)
  return error ? { refused: "OpenCode did not take the message." } : {}
}

function listen(address, conversations) {
  const carryOut = async (line) => {
    const order = JSON.parse(line)
    return { answer, send }[order.kind](conversations, conversations.snapshot(), order)
  }
  const server = net.createServer((peer) => {
    let line = ""
    peer.setEncoding("utf8").on("error", () => {})
    peer.on("data", (more) => {
      line += more
      if (!more.endsWith("\n")) return
      peer.removeAllListeners("data")
      carryOut(line).then((outcome) => peer.end(JSON.stringify(outcome)), () => peer.destroy())
    })
  })
  fs.rmSync(address, { force: true })
  server.on("error", () => {}).listen(address, quietly(() => fs.chmodSync(address, 0o600)))
  return server.unref()
}

function start(api, { exchange, signal }) {
  if (!fs.existsSync(exchange)) return
  const file = path.join(exchange, `${process.pid}.json`)
  const beside = path.join(exchange, `${process.pid}.sock`)
  const fits = Buffer.byteLength(beside) <= SOCKET_PATH_BYTES
  const socket = fits ? beside : `${fs.mkdtempSync(path.join(os.tmpdir(), "watchbill-"))}/socket`
  const conversations = new Conversations(api)
  const server = listen(socket, conversations)
  const loaded = Date.now()
  let written, gathering

  const publish = quietly(() => {
    gathering = undefined
    const now = conversations.snapshot()
    const text = JSON.stringify({ loaded, socket, ...now }, (_, value) =>
      typeof value === "string" ? value.toWellFormed() : (value ?? undefined),
    )
    if (text === written) return
    fs.writeFileSync(`${file}.new`, text, { mode: 0o600 })
    fs.renameSync(`${file}.new`, file)
    written = text
    const hook = spawn("/bin/sh", ["-c", signal], { stdio: ["pipe", "ignore", "ignore"] })
    hook.on("error", () => {}).unref()
    hook.stdin.on("error", () => {}).end(JSON.stringify({ conversation: now.conversation }))
  })
  const hear = quietly((event) => {
    conversations.hear(event)
    gathering ??= setTimeout(publish, GATHER_MS)
  })
  for (const type of EVENTS) api.event.on(type, hear)
  const glancing = setInterval(publish, GLANCE_MS).unref() // No event tells of a change of view.
  publish()

  const stop = quietly(() => {
    clearInterval(glancing)
    clearTimeout(gathering)
    server.close()
    for (const each of [file, socket]) fs.rmSync(each, { force: true })
    if (!fits) fs.rmdirSync(path.dirname(socket))
  })
  api.lifecycle.onDispose(stop)
}

export default { id: "watchbill", tui: async (api, options) => quietly(start)(api, options) }
