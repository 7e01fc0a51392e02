const EMOJI = new Map(Object.entries({
  "+1": "👍", "-1": "👎", alarm_clock: "⏰", arrow_down: "⬇️", arrow_forward: "▶️", arrow_right: "➡️",
  arrow_up: "⬆️", arrows_counterclockwise: "🔄", ballot_box_with_check: "☑️", bank: "🏦", bar_chart: "📊",
  bell: "🔔", black_circle: "⚫", books: "📚", bulb: "💡", bust_in_silhouette: "👤", busts_in_silhouette: "👥",
  calendar: "📆", clipboard: "📋", clock3: "🕒", construction: "🚧", double_vertical_bar: "⏸️", envelope: "✉️",
  exclamation: "❗", eyes: "👀", fire: "🔥", gear: "⚙️", grey_exclamation: "❕", grey_question: "❔",
  heart: "❤️", heavy_check_mark: "✔️", heavy_minus_sign: "➖", heavy_multiplication_x: "✖️", hourglass: "⌛",
  hourglass_flowing_sand: "⏳", inbox_tray: "📥", information_source: "ℹ️", key: "🔑", large_blue_circle: "🔵",
  large_green_circle: "🟢", large_orange_circle: "🟠", large_orange_diamond: "🔶", large_yellow_circle: "🟡",
  leftwards_arrow_with_hook: "↩️", link: "🔗", lock: "🔒", mag: "🔍", memo: "📝", moneybag: "💰", no_entry: "⛔",
  no_entry_sign: "🚫", outbox_tray: "📤", page_facing_up: "📄", paperclip: "📎", pencil2: "✏️", point_right: "👉",
  pray: "🙏", pushpin: "📌", question: "❓", raised_hand: "✋", red_circle: "🔴", repeat: "🔁", robot_face: "🤖",
  rocket: "🚀", rotating_light: "🚨", scales: "⚖️", shield: "🛡️", slightly_smiling_face: "🙂",
  small_blue_diamond: "🔹", small_orange_diamond: "🔸", smile: "😄", sparkles: "✨", speech_balloon: "💬",
  stopwatch: "⏱️", tada: "🎉", thinking_face: "🤔", thumbsdown: "👎", thumbsup: "👍", ticket: "🎫",
  triangular_flag_on_post: "🚩", unlock: "🔓", warning: "⚠️", wastebasket: "🗑️", wave: "👋",
  white_check_mark: "✅", white_circle: "⚪", wrench: "🔧", x: "❌", zap: "⚡",
}));

export function withEmoji(text) {
  return text.replace(/:([a-z0-9_+-]+):/g, (whole, name) => EMOJI.get(name) ?? whole);
}
