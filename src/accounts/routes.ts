// A route is a list of provider names in order of preference, stored joined by commas.

/** The provider that always exists, and a route by itself: it is never a backup and has none. */
export const SANDBOX = "sandbox";

export const routeOf = (providers: readonly string[]): string => providers.join(",");

export const providersOf = (route: string): string[] => route.split(",");

/** The same route, with the provider that just failed moved behind the others. */
export function routeAfter(route: string, failed: string): string {
  const providers = providersOf(route);
  const next = providers.indexOf(failed) + 1;
  return routeOf([...providers.slice(next), ...providers.slice(0, next)]);
}
