--- A public name of clengine.miner.distributed.
return (require "clengine.miner.distributed")
