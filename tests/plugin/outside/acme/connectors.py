def orders(action, run):
    return f"Order {action.arguments['number']} has shipped." if action.tool == "find_order" else None
