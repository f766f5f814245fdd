import { useEffect, useState } from "preact/hooks";

/** `#segments/sales` is the page `segments` with the subject `sales`. */
export interface Route {
  page: string;
  subject: string;
}

function currentRoute(): Route {
  const [page = "", subject = ""] = location.hash.slice(1).split("/");
  try {
    return { page, subject: decodeURIComponent(subject) };
  } catch {
    return { page, subject };
  }
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const update = (): void => setRoute(currentRoute());
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}

/** SQL that another page hands to the editor. It never travels in the address, so no link can run it. */
export interface QueryOffer {
  sql: string;
  then: "edit" | "grid" | "chart";
}

let takeOffer: ((offer: QueryOffer) => void) | undefined;

export function onQueryOffer(listener: (offer: QueryOffer) => void): void {
  takeOffer = listener;
}

export function openQuery(sql: string, then: QueryOffer["then"]): void {
  location.hash = "query";
  takeOffer?.({ sql, then });
}
