"""Charts as SVG. Sizes are attributes, since the Content-Security-Policy allows no inline style."""

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from reviews.insights.charts import Chart, Figure, Unit
from reviews.templatetags.display import dollars, duration

register = template.Library()

_HEIGHT = 48


@register.filter
def reads(chart: Chart, figure: Figure) -> str:
    value = chart.value(figure)
    if value is None:
        return "\N{EN DASH}"
    match chart.unit:
        case Unit.PERCENT:
            return f"{value:.0f}%"
        case Unit.POINTS:
            return f"{value:+.1f} points"
        case Unit.DOLLARS:
            return dollars(value)
    return duration(value)


@register.filter
def basis(chart: Chart, figure: Figure) -> str:
    if chart.unit is Unit.PERCENT:
        return f"{figure.amount:,} of {figure.among:,}"
    return f"mean of {figure.among:,}" if figure.among > 1 else ""


def _share(chart: Chart, figure: Figure) -> float:
    """Return a figure's share of the chart's full size, from -1 to 1."""
    return (chart.value(figure) or 0) / chart.full_size


@register.filter
def bar(chart: Chart, figure: Figure) -> SafeString:
    return format_html(
        '<svg class="bar" aria-hidden="true"><rect width="{}%" height="100%"/></svg>',
        round(100 * _share(chart, figure), 1),
    )


@register.filter
def columns(chart: Chart) -> SafeString:
    """The table beneath it has the same numbers, for those who cannot point at a column."""
    zero = _HEIGHT / 2 if chart.unit is Unit.POINTS else _HEIGHT
    step, drawn = 100 / len(chart.figures), []
    for index, figure in enumerate(chart.figures):
        if figure.among:
            height = _share(chart, figure) * (zero - 2)
            said = f"{figure.label}: {reads(chart, figure)} {basis(chart, figure)}"
            # A sliver for zero, to tell it from a day with no rounds.
            top = zero - 2 - max(height, 0)
            sizes = (step * (index + 0.1), top, step * 0.8, abs(height) + 2)
            drawn.append((*(round(size, 2) for size in sizes), said))
    rectangle = '<rect x="{}%" y="{}" width="{}%" height="{}"><title>{}</title></rect>'
    return format_html(
        '<svg class="trend" height="{}" aria-hidden="true">{}</svg>',
        _HEIGHT,
        format_html_join("", rectangle, drawn),
    )
