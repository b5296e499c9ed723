/** Whether a row's short or full name holds the text, in any letter case. */
export function matcher(search: string): (row: { readonly event: string; readonly label: string }) => boolean {
  const wanted = search.trim().toLowerCase();
  return ({ event, label }) => label.toLowerCase().includes(wanted) || event.toLowerCase().includes(wanted);
}
