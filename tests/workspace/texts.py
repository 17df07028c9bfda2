def numbered_lines(count, form="line {}"):
    return "".join(f"{form.format(number)}\n" for number in range(1, count + 1))
