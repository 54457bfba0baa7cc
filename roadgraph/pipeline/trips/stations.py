def flow_scale(context, slots, cells_of):
    return None, "flows count the probes only, which are a sample of the traffic"
