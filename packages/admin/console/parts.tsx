import type { ComponentChildren, VNode } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import { type Params, setParams } from './place.ts'

const TYPING_PAUSE_MS = 200

interface CardProps {
  readonly title: string
  readonly note?: ComponentChildren
  readonly tools?: ComponentChildren
  readonly class?: string
  readonly children: ComponentChildren
}

export function Card({ title, note, tools, class: kind = '', children }: CardProps): VNode {
  return (
    <section class={`card ${kind}`} aria-label={title}>
      <header>
        <h2>
          {title} {note && <small>{note}</small>}
        </h2>
        {tools}
      </header>
      {children}
    </section>
  )
}

export function Figure({ name, value, note }: { name: string; value: string; note: string }): VNode {
  return (
    <div>
      <dt>{name}</dt>
      <dd class="value">{value}</dd>
      <dd class="note">{note}</dd>
    </div>
  )
}

interface SwitchProps {
  readonly label: string
  /** Each value, with its text. */
  readonly choices: Readonly<Record<string, string>>
  readonly value: string | undefined
  onChoose(value: string): void
}

export function Switch({ label, choices, value, onChoose }: SwitchProps): VNode {
  return (
    <fieldset class="switch" aria-label={label}>
      {Object.entries(choices).map(([choice, text]) => (
        <button key={choice} type="button" aria-pressed={choice === value} onClick={() => onChoose(choice)}>
          {text}
        </button>
      ))}
    </fieldset>
  )
}

/** A text field for one of the URL's filters. The URL changes after a pause in the typing. */
export function Filter({ name, label, params }: { name: string; label: string; params: Params }): VNode {
  const applied = params[name] ?? ''
  const [text, setText] = useState(applied)
  const sent = useRef(applied)
  useEffect(() => {
    // Only a change from elsewhere replaces the text. The user may have typed more since this field's last change.
    if (applied !== sent.current) setText(applied)
    sent.current = applied
  }, [applied])
  useEffect(() => {
    if (text.trim() === sent.current) return undefined
    const timer = setTimeout(() => {
      sent.current = text.trim()
      setParams({ [name]: sent.current })
    }, TYPING_PAUSE_MS)
    return () => clearTimeout(timer)
  }, [name, text])
  return (
    <input
      type="search"
      name={name}
      aria-label={label}
      placeholder={label}
      value={text}
      autocomplete="off"
      autocapitalize="off"
      spellcheck={false}
      onInput={(event) => setText(event.currentTarget.value)}
    />
  )
}

export function Alert({ children }: { children: string | null | undefined }): VNode | null {
  return children ? (
    <p class="alert" role="alert">
      {children}
    </p>
  ) : null
}

/** `faint` follows `share`, in a lighter shade. */
export function Meter({ share, faint = 0 }: { share: number; faint?: number }): VNode {
  return (
    <span class="meter">
      <span style={{ width: `${100 * Math.min(1, share)}%` }} />
      <span class="faint" style={{ width: `${100 * Math.min(1, faint)}%` }} />
    </span>
  )
}

export function More({ onClick }: { onClick(): void }): VNode {
  return (
    <p class="more">
      <button type="button" onClick={onClick}>
        Show more
      </button>
    </p>
  )
}

/** How many rows to ask for. It goes back to `first` when `filters` change. */
export function useLimit(filters: string, first: number): [limit: number, raise: () => void] {
  const [raised, setRaised] = useState({ filters, limit: first })
  const limit = raised.filters === filters ? raised.limit : first
  return [limit, () => setRaised({ filters, limit: 2 * limit })]
}
