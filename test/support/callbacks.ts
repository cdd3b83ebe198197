/** Hands a provider's callback to a node, as a proxy in front of it would. Gives the status. */
export async function postCallback(node, provider, { search, headers, body }) {
  const url = `${node.url}/callbacks/${provider}${search}`;
  const response = await fetch(url, { method: "POST", headers, body });
  await response.text();
  return response.status;
}
