import type { RefObject } from "preact";
import { useCallback, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { asError } from "../api/http";

export interface Fetched<Value> {
  value?: Value;
  error?: Error;
  refresh: () => void;
}

/**
 * Calls `read` whenever it changes. While `everyMillis` gives a pause, it calls it again after that pause.
 * The last value outlives a failure.
 */
export function useFetched<Value>(
  read: () => Promise<Value>,
  everyMillis?: number | ((value: Value) => number | undefined),
): Fetched<Value> {
  const [state, setState] = useState<{ value?: Value; error?: Error }>({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    const pauseAfterFailure = everyMillis === undefined ? undefined : 3000;
    let isWanted = true;
    let timer: number | undefined;
    const poll = async (): Promise<void> => {
      let pause: number | undefined = pauseAfterFailure;
      try {
        const value = await read();
        if (isWanted) setState({ value });
        pause = typeof everyMillis === "function" ? everyMillis(value) : everyMillis;
      } catch (thrown) {
        if (isWanted) setState(({ value }) => ({ value, error: asError(thrown) }));
      }
      if (isWanted && pause !== undefined) timer = setTimeout(() => void poll(), pause);
    };
    void poll();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [read, everyMillis, round]);
  return { ...state, refresh: useCallback(() => setRound((last) => last + 1), []) };
}

/** Runs what a button asks for, and keeps its failure to show. */
export function useAction(afterwards?: () => void): [Error | undefined, (action: () => Promise<unknown>) => void] {
  const [error, setError] = useState<Error>();
  const act = (action: () => Promise<unknown>): void => {
    setError(undefined);
    action().then(afterwards, (thrown: unknown) => setError(asError(thrown)));
  };
  return [error, act];
}

/** State that outlives the page. Where the browser keeps nothing, it lasts until a reload. */
export function useStored<Value>(key: string, initial: Value): [Value, (change: (last: Value) => Value) => void] {
  const [value, setValue] = useState<Value>(() => {
    try {
      return (JSON.parse(localStorage.getItem(`volley.${key}`) ?? "null") as Value | null) ?? initial;
    } catch {
      return initial;
    }
  });
  useEffect(() => {
    try {
      localStorage.setItem(`volley.${key}`, JSON.stringify(value));
    } catch (refusal) {
      console.warn(`The browser did not keep the ${key}.`, refusal);
    }
  }, [key, value]);
  return [value, setValue];
}

/** Lets a long-lived listener see the value of the latest render. */
export function useLatest<Value>(value: Value): { readonly current: Value } {
  const latest = useRef(value);
  latest.current = value;
  return latest;
}

export function useSize(element: RefObject<HTMLElement>): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      if (entry) setSize({ width: entry.contentRect.width, height: entry.contentRect.height });
    });
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [element]);
  return size;
}
