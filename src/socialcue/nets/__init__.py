"""The small networks that run on the CPU, without torch. Each is loaded once, when it is first needed."""
