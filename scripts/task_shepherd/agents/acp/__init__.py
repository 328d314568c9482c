"""Any agent that speaks the Agent Client Protocol, version 1.

The protocol is a conversation, while the driver only reads what a process prints. So `client`
runs as a process of its own between the two, and no other module imports it.
"""
