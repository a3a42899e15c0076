--- A public name of clengine.raycast.distributed.
return (require "clengine.raycast.distributed")
