"""What the browser shows. Everything that a user typed goes through `escape`."""

from html import escape

from board.store import COLUMNS

# What a card's button says, and where it sends the task.
NEXT_STEP = {"todo": ("Start", "doing"), "doing": ("Finish", "done"), "done": ("Reopen", "todo")}


def page(content):
    return f"""<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>Task board</title>
  <link rel="stylesheet" href="/style.css">
</head>
<body>
  <header>
    <h1><a href="/">Task board</a></h1>
  </header>
  <main>{content}</main>
  <footer>
    <span>Your tasks stay on this computer.</span>
  </footer>
</body>
</html>"""


def board(store):
    columns = "".join(column(key, store.in_column(key)) for key in COLUMNS)
    return page(f"""
    <form class="new" method="post" action="/tasks">
      <input name="title" aria-label="Title" placeholder="What needs doing?" required>
      <input name="notes" aria-label="Notes" placeholder="Notes">
      <button>Add task</button>
    </form>
    <div class="columns">{columns}</div>""")


def column(key, tasks):
    return f"""
    <section id="{key}">
      <h2>{COLUMNS[key]}</h2>
      {cards(tasks)}
    </section>"""


def cards(tasks):
    return "".join(card(task) for task in tasks) or '<p class="empty">Nothing here.</p>'


def card(task):
    label, target = NEXT_STEP[task.column]
    return f"""
    <article class="card">
      <h3>{escape(task.title)}</h3>
      <p>{escape(task.notes)}</p>
      <form method="post" action="/tasks/{task.id}/move">
        <input type="hidden" name="column" value="{target}">
        <button>{label}</button>
      </form>
    </article>"""


def problem(message):
    return page(f'<p role="alert">{escape(message)}</p><a href="/">Back to the board</a>')
