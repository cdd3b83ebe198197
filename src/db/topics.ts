/** A kind of news that a transaction has for this node. Other nodes find it by polling. */
export interface Topic<News> {
  readonly name: string;
  /** Never set: it ties the topic to its type. */
  readonly news?: News;
}

export class Listeners {
  readonly #byTopic = new Map<Topic<unknown>, ((news: unknown) => void)[]>();

  /** `listener` runs after COMMIT, and must not throw. */
  add<News>(topic: Topic<News>, listener: (news: News) => void): void {
    const earlier = this.#byTopic.get(topic) ?? [];
    this.#byTopic.set(topic, [...earlier, listener as (news: unknown) => void]);
  }

  tell(announcements: ReadonlyMap<Topic<unknown>, readonly unknown[]>): void {
    for (const [topic, items] of announcements) {
      for (const listener of this.#byTopic.get(topic) ?? []) items.forEach(listener);
    }
  }
}
